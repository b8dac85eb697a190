# A synthetic trial, made by synthetic_data.py. Nobody in it is real.
title: "Synthetic trial: AI with one radiologist against two radiologists"
data: synthetic_trial.csv
new: [reader_1, ai]
old: [reader_1, reader_2]
disease: cancer
cluster: woman
subgroup: density
codes:
  ai:
    positive: [flag]
    negative: [clear]
    indeterminate: [failed]
  reader_2:
    positive: [0, 4, 5]
    negative: [1, 2]
unverified: at_random
margin: 0.85
new_label: AI with one radiologist
old_label: two radiologists
