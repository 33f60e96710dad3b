"""What all fingerprint modules share above their protocols: attempts, slots and pairing."""
