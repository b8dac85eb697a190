# Taken from the worked example of Schatzkin et al. (1987).
sensitivity_old: 0.90
sensitivity_new: 0.81
prevalence: 0.1
