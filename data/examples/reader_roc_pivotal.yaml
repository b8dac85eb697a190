# A split-plot study with a recall decision and an algorithm on its own. A script made the cases and the readers.
title: Reading with AI, and AI alone (synthetic data)
data: synthetic_pivotal_ratings.csv
key: synthetic_pivotal_key.csv
reference_modality: Unaided
standalone: AI alone
threshold: {AI alone: 0.55}
margin: 0
sensitivity_margin: 0.05
specificity_margin: 0.05
subgroup: density
