"""Trains the YOLOv13n that Pitchline ships."""
