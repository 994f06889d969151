"""What the models share: taking labels and audio from a project, folds and loading."""
