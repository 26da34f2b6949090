"""Training, export and evaluation of the models that Tercet serves."""
