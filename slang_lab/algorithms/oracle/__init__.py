"""Sound as points of an information geometry: Bregman balls, the Audio Oracle and Guidage."""
