# This is the example: simulated readers' ratings of a synthetic case set, made by a script, serve as the pilot. No case or reader is real.
data: synthetic_ratings.csv
key: synthetic_key.csv
difference: 0.04
readers: [12, 6, 20]
available: {cancer/negative: 45, cancer/benign: 50, cancer/recalled: 110}
