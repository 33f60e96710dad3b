"""One folder per protocol: a codec without I/O, an asyncio driver and an emulator."""
