"""The application: settings, store, policy, gateway and command line."""
