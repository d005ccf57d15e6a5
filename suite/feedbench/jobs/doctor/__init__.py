"""How fit this machine is for measuring. It reads settings, and changes and stores nothing."""
