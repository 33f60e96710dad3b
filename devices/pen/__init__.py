"""What every pen protocol shares: reports, the tracker that makes frames of them, the driver."""
