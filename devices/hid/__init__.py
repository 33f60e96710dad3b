"""Any USB HID pen, read as its own report descriptor describes it."""
