# This is the example: the 307 women biopsied in the Health Insurance Plan (HIP) study,
# from Table 3 of Schatzkin et al. (1987). It illustrates the method and says nothing of today's mammography.
diseased: [10, 21, 24]
nondiseased: [13, 95, 144]
new_label: mammography
old_label: physical examination
