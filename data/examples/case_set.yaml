# This is the example: a synthetic registry, made by a script. Nobody in it is real.
data: synthetic_registry.csv
id: exam
person: woman
disease: cancer
stratum: assessment
size: 200
allocation: best
auc: 0.85
correlation: 0.6
stratum_order: [negative, benign, recalled]
readers: 6
modalities: [Unaided, With AI]
range: [0, 100]
