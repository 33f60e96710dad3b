"""What palm and iris share: a picture becomes a binary code, and codes are compared."""
