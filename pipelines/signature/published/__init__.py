"""The published DTW verifier of Kholmatov and Yanikoglu, and of Jain, Griess and Connell."""
