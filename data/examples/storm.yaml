# STORM (Lancet Oncology 2013, doi:10.1016/S1470-2045(13)70134-7), from its published counts.
# The unit is the cancer: 59 cancers were found in 57 women.
title: "STORM: adding tomosynthesis to mammography"
diseased: [39, 20, 0]
nondiseased: [181, 73, 141]
screened: 7292
new_label: 2D plus 3D mammography
old_label: 2D mammography
