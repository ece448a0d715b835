"""Files and column roles into trials."""
