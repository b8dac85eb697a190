# A synthetic trial, made by synthetic_data.py. Nobody in it is real.
title: "Synthetic trial: AI in double reading of mammograms"
data: synthetic_ai_trial.csv
new:
  AI with one radiologist: reader_1 or ai_score >= 53.4
  AI alone: ai_score >= 53.4
  AI with two radiologists: reader_1 or reader_2 or ai_score >= 53.4
old: reader_1 or reader_2
old_label: two radiologists
disease:
  Cancer: histology in [dcis, invasive]
  Invasive cancer: histology == invasive
recalled: consensus
unverified: at_random
subgroup: [age_group, density, machine]
margin: 0.85
sweep: ai_score
