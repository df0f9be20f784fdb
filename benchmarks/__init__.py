"""Speed, memory and accuracy, measured apart from the tests. `python -m benchmarks FOLDER` times everything."""
