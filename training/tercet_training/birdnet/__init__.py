"""`tercet import birdnet`: BirdNET 2.4 from TFLite to a model folder."""
