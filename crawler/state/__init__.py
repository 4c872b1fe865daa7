"""`--state`: what earlier runs saw, and what IndexNow has yet to hear."""
