mcnemar:
  hip:
    diseased: [10, 21, 24]
    nondiseased: [13, 95, 144]
  cancers_only:
    diseased: [5, 9, 2]
    test: exact
  storm:
    diseased: [39, 20, 0]
    nondiseased: [181, 73, 141]
    screened: 7292
    margin: 0.9
    alpha: 0.01
  none:
    diseased: [0, 0, 0]
    nondiseased: [3, 0, 0]
    screened: 100
    margin: 0.8
  complete:
    diseased: [40, 25, 8, 12]
    nondiseased: [60, 90, 30, 2000]
    verification: complete
    test: midp
  complete_cancers:
    diseased: [40, 25, 8, 12]
    verification: complete
    screened: 5000
    test: plain
  export:
    data: ../../data/examples/synthetic_trial.csv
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
  export_negative:
    data: ../../data/examples/synthetic_trial.csv
    new: [reader_1, ai]
    old: [reader_1, reader_2]
    disease: cancer
    cluster: woman
    codes:
      ai:
        positive: [flag]
        negative: [clear]
        indeterminate: [failed]
      reader_2:
        positive: [0, 4, 5]
        negative: [1, 2]
    unverified: negative
    margin: 0.85
    indeterminate: negative
    screened: 20000
  containing:
    data: ../../data/examples/synthetic_trial.csv
    new: [reader_1, reader_2, ai]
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
  counts:
    data: inputs/counts.csv
    codes:
      new:
        indeterminate: [unclear]
    unverified: at_random
    subgroup: site
    margin: 0.8
  counts_complete:
    data: inputs/counts.csv
    codes:
      new:
        indeterminate: [unclear]
    unverified: at_random
    verification: complete
sample_size:
  paper: {sensitivity_old: 0.9, sensitivity_new: 0.81, prevalence: 0.1}
  correlated: {sensitivity_old: 0.75, sensitivity_new: 0.85, prevalence: 0.006, correlation: 0.3, test: exact, power: 0.8,
    planned: 30000, attendance: 0.9}
  margin: {sensitivity_old: 0.8, sensitivity_new: 0.8, prevalence: 0.01, correlation: 0.5, margin: 0.85, planned: 10000}
  programme: {detection_rate: 0.0045, ratio: 1, missed_by_new: 0.05, margin: 0.9, planned: 21034}
  superior: {detection_rate: 0.005, ratio: 1.25, missed_by_new: 0, alpha: 0.01, assurance: 0.9, test: midp}
  recalls: {sensitivity_old: 0.9, sensitivity_new: 0.81, prevalence: 0.1, false_positive_old: 0.1, false_positive_new: 0.105,
    false_positive_correlation: 0.2, attendance: 0.8}
  equal_recalls: {detection_rate: 0.005, ratio: 0.8, missed_by_new: 0.3, false_positive_old: 0.03, false_positive_new: 0.03,
    planned: 500}
srs_simulation:
  published:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    correlations: [medium, high]
  stratified:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    stratify_cancers: true
    available: 120
    seed: 4
    correlations: [low]
  other_share:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    cancer_share: 0.4
    specificity: 0.8
    correlations: [high]
    minimum: 20
  own:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    data: ../reference/strat_ordinal.csv
    population: ../reference/strat_ordinal_strata.csv
  counts:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    data: ../reference/hanley_mcneil_1982.csv
  binormal:
    sizes: [200, 300]
    shares: [0.2, 0.5]
    replicates: 200
    auc: 0.85
    slope: 0.7
    assessment_correlation: 0.6
    recall_rate: 0.05
    available: {cancer: 100, non-cancer/recalled: 20}
case_set:
  best:
    data: ../../data/examples/synthetic_registry.csv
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
  proportional: {data: format-1/registry.csv, id: exam, disease: cancer, stratum: assessment, size: 80, readers: 4, groups: 2,
    cancer_share: 0.3}
  target: {data: format-1/registry.csv, id: exam, disease: cancer, stratum: assessment, target_se: 0.06, auc: 0.9, slope: 0.7}
  pilot: {data: format-1/registry.csv, id: exam, disease: cancer, stratum: assessment, size: 90, pilot: inputs/pilot.csv,
    minimum: 5, modalities: 3}
  given:
    data: format-1/registry.csv
    id: exam
    disease: cancer
    stratum: assessment
    allocation: {cancer/recalled: 20, cancer/negative: 15, non-cancer/recalled: 15, non-cancer/negative: 30}
reader_roc:
  example: {data: ../../data/examples/synthetic_ratings.csv, key: inputs/key.csv, margin: 0.05}
  worklists: {data: format-1/returned, key: format-1/issued/key.csv, reference_modality: With AI, alpha: 0.1, seed: 7}
  population: {data: ../reference/strat_ordinal.csv, population: ../reference/strat_ordinal_strata.csv, specificity: 0.8}
  counts: {data: ../reference/hanley_mcneil_1982.csv}
  reversed:
    data: ../reference/barnes_1989.csv
    scale: [5, 4, 3, 2, 1]
  dmist: {data: ../../data/published/dmist_digital_7pt.csv}
  split_plot: {data: inputs/split_plot.csv, margin: 0.1}
