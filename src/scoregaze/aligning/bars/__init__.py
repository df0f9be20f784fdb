"""Gives the printed bars their times and numbers, once their columns have onsets."""
