"""`--render`: pages as their scripts leave them in Chromium."""
