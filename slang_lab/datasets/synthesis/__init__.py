"""The generator of the demo day: sources, places, a schedule and a mixer."""
