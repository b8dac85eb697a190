# A synthetic validation, made by synthetic_data.py. Nobody in it is real.
title: "Synthetic validation: a new HPV assay against a comparator"
data: synthetic_hpv.csv
id: sample
new:
  Assay N: new_assay
  Assay N with triage: new_assay and (genotype in [16, 18] or cytology != NILM)
old: comparator
old_label: the comparator
disease:
  CIN2+: histology in [CIN2, CIN3]
  CIN3+: histology == CIN3
verification: follow_up
margin: 0.9
specificity_margin: 0.98
