# This is the example: simulated readers' ratings of a synthetic case set, made by a script. No case or reader is real.
data: synthetic_ratings.csv
key: synthetic_key.csv
