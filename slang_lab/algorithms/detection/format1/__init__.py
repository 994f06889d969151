"""Runs the detectors that release 0.1 stored, which heard sound in alphabets of their own."""
