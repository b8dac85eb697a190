"""ROC curves from stratified samples of cases.

Arrays over ratings have the categories, least suspicious first, on their first axis. Any further axes
are replicates. A sample is a count per stratum and category, with the strata in front.
"""
