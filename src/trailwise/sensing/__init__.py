"""The sensing platform: it stores what sensors send, and hands it to the analysis as an ordinary table."""
