-- docs/results.md describes every table and view that users rely on. A change here needs a step in migrations/.

CREATE TABLE format (version INTEGER NOT NULL);

CREATE TABLE runs (
    run_id INTEGER NOT NULL, started TIMESTAMP, finished TIMESTAMP, preset VARCHAR, settings VARCHAR, versions VARCHAR,
    simulated BOOLEAN, log VARCHAR, feature_table VARCHAR, trace_table VARCHAR
);
CREATE TABLE inputs (run_id INTEGER NOT NULL, file VARCHAR, bytes BIGINT, sha256 VARCHAR);
CREATE TABLE notes (run_id INTEGER NOT NULL, step VARCHAR, decision_group VARCHAR, message VARCHAR, outcome VARCHAR);
CREATE TABLE exclusions (
    run_id INTEGER NOT NULL, step VARCHAR, conversation VARCHAR, participant VARCHAR, file VARCHAR, reason VARCHAR,
    part VARCHAR, item VARCHAR, seconds DOUBLE
);

-- A run stores its own words, so that the file opens where its extractors and learners are not installed.
CREATE TABLE glossary (
    run_id INTEGER NOT NULL, modality VARCHAR, name VARCHAR, label VARCHAR, meaning VARCHAR, signal VARCHAR,
    signal_label VARCHAR
);
CREATE TABLE learners (run_id INTEGER NOT NULL, learner VARCHAR, label VARCHAR, methods VARCHAR, has_verdict BOOLEAN);

CREATE TABLE recordings (
    run_id INTEGER NOT NULL, conversation VARCHAR, participant VARCHAR, decision_group VARCHAR, decision VARCHAR,
    topic VARCHAR, cluster VARCHAR, duration DOUBLE, transcript_source VARCHAR
);
CREATE TABLE observations (
    run_id INTEGER NOT NULL, outcome VARCHAR, kind VARCHAR, conversation VARCHAR, participant VARCHAR, label VARCHAR,
    observed DOUBLE
);
CREATE TABLE coverage (
    run_id INTEGER NOT NULL, conversation VARCHAR, participant VARCHAR, interval_index INTEGER, modality VARCHAR,
    share DOUBLE
);
CREATE TABLE adjacent_correlations (
    run_id INTEGER NOT NULL, decision_group VARCHAR, interval_index INTEGER, modality VARCHAR, side VARCHAR,
    name VARCHAR, r DOUBLE, n INTEGER
);

CREATE TABLE interval_correlations (
    run_id INTEGER NOT NULL, decision_group VARCHAR, modality VARCHAR, interval_a INTEGER, interval_b INTEGER,
    median_abs_r DOUBLE
);

CREATE TABLE synchrony (
    run_id INTEGER NOT NULL, modality VARCHAR, name VARCHAR, real DOUBLE, pseudo DOUBLE, difference DOUBLE, low DOUBLE,
    high DOUBLE, p_value DOUBLE, p_adjusted DOUBLE, n INTEGER
);
CREATE TABLE group_differences (
    run_id INTEGER NOT NULL, group_a VARCHAR, group_b VARCHAR, modality VARCHAR, side VARCHAR, name VARCHAR,
    effect_a DOUBLE, effect_b DOUBLE, difference DOUBLE, low DOUBLE, high DOUBLE, p_value DOUBLE, p_adjusted DOUBLE,
    outcome VARCHAR, class VARCHAR
);

CREATE TABLE effects (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR, side VARCHAR, name VARCHAR,
    level VARCHAR, effect DOUBLE, low DOUBLE, high DOUBLE, p_value DOUBLE, p_adjusted DOUBLE, q_value DOUBLE,
    hypothesis BOOLEAN, finding BOOLEAN, timing_p DOUBLE, n INTEGER, finding_set INTEGER, found_by VARCHAR,
    stretch_first INTEGER, stretch_last INTEGER, stretch_effect DOUBLE, stretch_low DOUBLE, stretch_high DOUBLE,
    rest_effect DOUBLE
);
CREATE TABLE effect_courses (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR, side VARCHAR, name VARCHAR,
    level VARCHAR, interval_index INTEGER, effect DOUBLE, low DOUBLE, high DOUBLE, n INTEGER
);
CREATE TABLE effect_classes (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR, side VARCHAR, name VARCHAR,
    class VARCHAR, mean DOUBLE, low DOUBLE, high DOUBLE
);
CREATE TABLE effect_correlations (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, finding_set INTEGER, modality VARCHAR,
    side VARCHAR, name VARCHAR, other_modality VARCHAR, other_side VARCHAR, other_name VARCHAR, r DOUBLE
);
CREATE TABLE effect_summaries (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, kind VARCHAR, level VARCHAR, n_rows INTEGER,
    n INTEGER, behaviours INTEGER, covariates VARCHAR[], confounds VARCHAR[], random_effects VARCHAR[],
    variance_shares DOUBLE[], split_by VARCHAR, permutations INTEGER, detectable DOUBLE, ruled_out DOUBLE
);
CREATE TABLE effect_rows (
    run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, conversation VARCHAR, participant VARCHAR
);

-- Features are stored once under a hash of their content, as one list per feature, in the order of `feature_rows`.
CREATE TABLE feature_columns (
    feature_table VARCHAR NOT NULL, position INTEGER, interval_index INTEGER, modality VARCHAR, side VARCHAR,
    name VARCHAR
);
CREATE TABLE feature_rows (feature_table VARCHAR NOT NULL, conversation VARCHAR, participant VARCHAR, place INTEGER);
CREATE TABLE feature_lists (feature_table VARCHAR NOT NULL, position INTEGER, cells DOUBLE[]);
CREATE INDEX feature_lists_by_position ON feature_lists (position);

CREATE VIEW features AS
SELECT run_id, conversation, participant, interval_index, modality, side, name, value
FROM (SELECT feature_table, position, unnest(cells) AS value, unnest(range(len(cells))) AS place FROM feature_lists)
JOIN feature_rows USING (feature_table, place)
JOIN feature_columns USING (feature_table, position)
JOIN runs USING (feature_table);

CREATE TABLE models (
    run_id INTEGER NOT NULL, model_id INTEGER NOT NULL, analysis VARCHAR, decision_group VARCHAR, feature_set VARCHAR,
    learner VARCHAR, variant VARCHAR, verdict VARCHAR, p_value DOUBLE, p_adjusted DOUBLE, test_auc DOUBLE,
    permutations INTEGER, control_predicts BOOLEAN, n_rows INTEGER, n_features INTEGER, resampled VARCHAR,
    pipeline_auc DOUBLE, pipeline_p DOUBLE, outcome VARCHAR, role VARCHAR, parameters VARCHAR, kind VARCHAR,
    level VARCHAR, headline_metric VARCHAR, chance DOUBLE, test_value DOUBLE, pipeline_value DOUBLE, family VARCHAR,
    family_size INTEGER, covariates VARCHAR[], confounds VARCHAR[], controls_beaten VARCHAR[],
    controls_not_beaten VARCHAR[], hubs VARCHAR[]
);
CREATE TABLE permutations (model_id INTEGER NOT NULL, test VARCHAR, number INTEGER, roc_auc DOUBLE, value DOUBLE);
CREATE TABLE test_scores (
    model_id INTEGER NOT NULL, fold INTEGER, conversation VARCHAR, participant VARCHAR, label VARCHAR, observed DOUBLE,
    class VARCHAR, score DOUBLE, weight DOUBLE, stratum INTEGER
);
CREATE TABLE metrics (model_id INTEGER NOT NULL, metric VARCHAR, value DOUBLE, low DOUBLE, high DOUBLE);
CREATE TABLE predictions (
    model_id INTEGER NOT NULL, fold INTEGER, conversation VARCHAR, participant VARCHAR, label VARCHAR,
    predicted VARCHAR, probability DOUBLE, base_value DOUBLE, base_rate DOUBLE, score DOUBLE, shap_factor DOUBLE,
    class_probabilities MAP(VARCHAR, DOUBLE), observed DOUBLE, estimate DOUBLE
);

CREATE VIEW confusion AS SELECT model_id, label, predicted, count(*) AS n FROM predictions GROUP BY ALL;

CREATE TABLE comparisons (
    model_id INTEGER NOT NULL, against VARCHAR, n_rows INTEGER, weighted_f1 DOUBLE, other DOUBLE, other_low DOUBLE,
    other_high DOUBLE, difference DOUBLE, low DOUBLE, high DOUBLE, p_value DOUBLE, p_adjusted DOUBLE, metric VARCHAR,
    value DOUBLE
);
CREATE TABLE learning_curve (
    model_id INTEGER NOT NULL, share DOUBLE, n_train DOUBLE, metric VARCHAR, value DOUBLE, low DOUBLE, high DOUBLE
);
CREATE TABLE fold_settings (
    model_id INTEGER NOT NULL, fold INTEGER, n_estimators INTEGER, max_depth INTEGER, min_samples_split INTEGER,
    min_samples_leaf INTEGER, max_features VARCHAR, class_weight VARCHAR, inner_f1 DOUBLE, n_features INTEGER,
    hyperparameters VARCHAR, inner_score DOUBLE
);
CREATE TABLE removal_path (
    model_id INTEGER NOT NULL, fold INTEGER, step INTEGER, n_features INTEGER, weighted_f1 DOUBLE, chosen BOOLEAN,
    inner_score DOUBLE
);

-- A fold lists the few rows that it leaves out, not the many that it trains on.
CREATE TABLE model_rows (
    model_id INTEGER NOT NULL, position INTEGER, conversation VARCHAR, participant VARCHAR, test_fold INTEGER
);
CREATE TABLE fold_summary (
    model_id INTEGER NOT NULL, fold INTEGER, held_out VARCHAR, n_train INTEGER, n_test INTEGER, left_out INTEGER[]
);

CREATE VIEW folds AS
SELECT model_id, fold, CASE WHEN test_fold = fold THEN 'test' ELSE 'train' END AS role, conversation, participant
FROM fold_summary JOIN model_rows USING (model_id)
WHERE NOT list_contains(left_out, position);

CREATE TABLE importance (
    model_id INTEGER NOT NULL, position INTEGER, interval_index INTEGER, modality VARCHAR, side VARCHAR, name VARCHAR,
    value DOUBLE, low DOUBLE, high DOUBLE, share DOUBLE, retention DOUBLE, chance_high DOUBLE
);
CREATE TABLE kept_rows (model_id INTEGER NOT NULL, fold INTEGER, kept INTEGER[]);

CREATE VIEW kept_features AS
SELECT model_id, fold, interval_index, modality, side, name
FROM (SELECT model_id, fold, unnest(kept) AS position FROM kept_rows)
JOIN importance USING (model_id, position);

CREATE TABLE interval_shares (
    model_id INTEGER NOT NULL, modality VARCHAR, interval_index INTEGER, value DOUBLE, low DOUBLE, high DOUBLE,
    chance_low DOUBLE, chance_high DOUBLE
);

-- Each fold's most important features, behaviours or modalities, as positions. Permutation 0 is the real labels.
CREATE TABLE fold_rankings (model_id INTEGER NOT NULL, permutation INTEGER, level VARCHAR, fold INTEGER, ranked INTEGER[]);

CREATE VIEW fold_jaccard AS
WITH tops AS (SELECT model_id, fold, ranked[:20] AS top FROM fold_rankings WHERE permutation = 0 AND level = 'feature')
SELECT model_id, a.fold AS fold_a, b.fold AS fold_b,
    len(list_intersect(a.top, b.top)) / len(list_distinct(a.top || b.top)) AS jaccard
FROM tops a JOIN tops b USING (model_id)
WHERE a.fold < b.fold AND len(a.top) > 0 AND len(b.top) > 0;

-- SHAP values are one list per feature, in the order of `shap_rows`.
CREATE TABLE shap_rows (model_id INTEGER NOT NULL, fold INTEGER, conversation VARCHAR, participant VARCHAR, place INTEGER);
CREATE TABLE shap_lists (model_id INTEGER NOT NULL, position INTEGER, shap FLOAT[]);

CREATE VIEW shap_values AS
SELECT model_id, fold, conversation, participant, interval_index, modality, side, name, contribution::DOUBLE AS value
FROM (SELECT model_id, position, unnest(shap) AS contribution, unnest(range(len(shap))) AS place FROM shap_lists)
JOIN shap_rows USING (model_id, place)
JOIN importance USING (model_id, position);

-- `samples` holds one action unit after the other. `speech` and `lost` hold start, end, start, end... in seconds.
CREATE TABLE trace_rows (
    trace_table VARCHAR NOT NULL, conversation VARCHAR, participant VARCHAR, speech_source VARCHAR, step DOUBLE,
    units VARCHAR[], samples FLOAT[], speech DOUBLE[], lost DOUBLE[]
);
CREATE INDEX trace_rows_by_conversation ON trace_rows (conversation);

-- `pixels` is a square map, row by row, and `by_time` its projection on the time axis.
CREATE TABLE saliency_rows (
    model_id INTEGER NOT NULL, conversation VARCHAR, participant VARCHAR, action_unit VARCHAR, seconds DOUBLE,
    pixels FLOAT[], by_time FLOAT[]
);

CREATE VIEW saliency AS
SELECT model_id, conversation, participant, action_unit, step * seconds / steps AS start_seconds,
    (step + 1) * seconds / steps AS end_seconds, share
FROM (SELECT *, len(by_time) AS steps, unnest(range(len(by_time))) AS step, unnest(by_time) AS share FROM saliency_rows);

CREATE TABLE ratings (
    run_id INTEGER NOT NULL, rater VARCHAR, conversation VARCHAR, topic VARCHAR, guess VARCHAR, confidence DOUBLE,
    decision_time DOUBLE
);
CREATE TABLE topic_statistics (
    run_id INTEGER NOT NULL, section VARCHAR, name VARCHAR, subject VARCHAR, value DOUBLE, low DOUBLE, high DOUBLE,
    p_value DOUBLE, n INTEGER
);

CREATE VIEW rater_accuracy AS
SELECT run_id, rater, count(*) AS n, avg((guess = topic)::INTEGER) AS accuracy FROM ratings GROUP BY ALL;

CREATE VIEW conversation_accuracy AS
SELECT run_id, conversation, topic, count(*) AS n, avg((guess = topic)::INTEGER) AS accuracy FROM ratings GROUP BY ALL;
