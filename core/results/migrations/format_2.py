"""Format 2 says what each model is for, stores a run's own words, and lists what the run left out.

Format 1 packed a model's role and parameters into `variant`. This is the only code that takes it apart.
"""

from convolens.core.results.migrations.step import Migration, NewColumn

OUTCOME = "CASE analysis WHEN 'topics' THEN 'topic' ELSE 'decision' END"

FIRST_WORD = "split_part(variant, '_', 1)"
LAST_NUMBER = "try_cast(split_part(variant, '_', -1) AS JSON)"

# Each kind of variant: how it is recognised, its role, and its parameters. The first that fits counts.
VARIANTS = [
    ("variant = 'main'", "main", ""),
    ("variant = 'no_removal'", "no_removal", ""),
    ("variant = 'duration_missing'", "control", "'control', variant"),
    (
        f"analysis = 'topics' AND {FIRST_WORD} IN ('first', 'middle', 'last')",
        "segment",
        f"'position', {FIRST_WORD}, 'minutes', {LAST_NUMBER}",
    ),
    (
        f"analysis = 'topics' AND {FIRST_WORD} = 'without'",
        "control",
        "'control', 'without_unit', 'unit', substring(variant, length('without_') + 1)",
    ),
    ("analysis = 'topics'", "control", "'control', variant"),
    (f"{FIRST_WORD} = 'seed'", "seed", f"'seed', {LAST_NUMBER}"),
    ("variant = 'shuffled'", "ablation", "'kind', variant"),
    (f"{FIRST_WORD} IN ('only', 'without', 'until')", "ablation", f"'kind', {FIRST_WORD}, 'interval', {LAST_NUMBER}"),
    ("variant IN ('median', 'complete_cases')", "sensitivity", "'setting', 'missing', 'value', variant"),
    (
        f"{FIRST_WORD} IN ('clip', 'confidence', 'seconds')",
        "sensitivity",
        f"'setting', {FIRST_WORD}, 'value', {LAST_NUMBER}",
    ),
]
ROLE_CASES = " ".join(f"WHEN {condition} THEN '{role}'" for condition, role, _ in VARIANTS)
PARAMETER_CASES = " ".join(f"WHEN {condition} THEN json_object({fields})" for condition, _, fields in VARIANTS)

FORMAT_2 = Migration(
    version=2,
    new_tables={
        "exclusions": """run_id INTEGER NOT NULL, step VARCHAR, conversation VARCHAR, participant VARCHAR,
            file VARCHAR, reason VARCHAR, part VARCHAR, item VARCHAR, seconds DOUBLE""",
        "glossary": """run_id INTEGER NOT NULL, modality VARCHAR, name VARCHAR, label VARCHAR, meaning VARCHAR,
            signal VARCHAR, signal_label VARCHAR""",
        "learners": "run_id INTEGER NOT NULL, learner VARCHAR, label VARCHAR, methods VARCHAR, has_verdict BOOLEAN",
        "observations": """run_id INTEGER NOT NULL, outcome VARCHAR, kind VARCHAR, conversation VARCHAR,
            participant VARCHAR, label VARCHAR, observed DOUBLE""",
        "test_scores": """model_id INTEGER NOT NULL, fold INTEGER, conversation VARCHAR, participant VARCHAR,
            label VARCHAR, observed DOUBLE, class VARCHAR, score DOUBLE, weight DOUBLE, stratum INTEGER""",
        "effects": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR,
            side VARCHAR, name VARCHAR, level VARCHAR, effect DOUBLE, low DOUBLE, high DOUBLE, p_value DOUBLE,
            p_adjusted DOUBLE, q_value DOUBLE, hypothesis BOOLEAN, finding BOOLEAN, timing_p DOUBLE, n INTEGER,
            finding_set INTEGER, found_by VARCHAR, stretch_first INTEGER, stretch_last INTEGER, stretch_effect DOUBLE,
            stretch_low DOUBLE, stretch_high DOUBLE, rest_effect DOUBLE""",
        "effect_courses": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR,
            side VARCHAR, name VARCHAR, level VARCHAR, interval_index INTEGER, effect DOUBLE, low DOUBLE,
            high DOUBLE, n INTEGER""",
        "effect_classes": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, modality VARCHAR,
            side VARCHAR, name VARCHAR, class VARCHAR, mean DOUBLE, low DOUBLE, high DOUBLE""",
        "effect_correlations": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR,
            finding_set INTEGER, modality VARCHAR, side VARCHAR, name VARCHAR, other_modality VARCHAR,
            other_side VARCHAR, other_name VARCHAR, r DOUBLE""",
        "effect_summaries": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, kind VARCHAR,
            level VARCHAR, n_rows INTEGER, n INTEGER, behaviours INTEGER, covariates VARCHAR[], confounds VARCHAR[],
            random_effects VARCHAR[], variance_shares DOUBLE[], split_by VARCHAR, permutations INTEGER,
            detectable DOUBLE, ruled_out DOUBLE""",
        "effect_rows": """run_id INTEGER NOT NULL, outcome VARCHAR, decision_group VARCHAR, conversation VARCHAR,
            participant VARCHAR""",
    },
    new_columns=[
        NewColumn("models", "outcome", "VARCHAR", OUTCOME),
        NewColumn("models", "role", "VARCHAR", f"CASE {ROLE_CASES} END"),
        NewColumn("models", "parameters", "VARCHAR", f"CASE {PARAMETER_CASES} END"),
        NewColumn("models", "kind", "VARCHAR", "CASE analysis WHEN 'topics' THEN 'classes' ELSE 'yes_no' END"),
        NewColumn("models", "level", "VARCHAR", "CASE analysis WHEN 'topics' THEN 'conversation' ELSE 'person' END"),
        NewColumn("models", "headline_metric", "VARCHAR", "'roc_auc'"),
        NewColumn("models", "chance", "DOUBLE"),
        NewColumn("models", "test_value", "DOUBLE", "test_auc"),
        NewColumn("models", "pipeline_value", "DOUBLE", "pipeline_auc"),
        NewColumn("models", "family", "VARCHAR"),
        NewColumn("models", "family_size", "INTEGER"),
        NewColumn("models", "covariates", "VARCHAR[]"),
        NewColumn("models", "confounds", "VARCHAR[]"),
        NewColumn("models", "controls_beaten", "VARCHAR[]"),
        NewColumn("models", "controls_not_beaten", "VARCHAR[]"),
        NewColumn("models", "hubs", "VARCHAR[]"),
        NewColumn("permutations", "value", "DOUBLE", "roc_auc"),
        NewColumn("predictions", "observed", "DOUBLE"),
        NewColumn("predictions", "estimate", "DOUBLE"),
        NewColumn("comparisons", "metric", "VARCHAR", "'weighted_f1'"),
        NewColumn("comparisons", "value", "DOUBLE", "weighted_f1"),
        NewColumn("fold_settings", "hyperparameters", "VARCHAR"),
        NewColumn("fold_settings", "inner_score", "DOUBLE", "inner_f1"),
        NewColumn("removal_path", "inner_score", "DOUBLE", "weighted_f1"),
        NewColumn("group_differences", "outcome", "VARCHAR", "'decision'"),
        NewColumn("group_differences", "class", "VARCHAR"),
        NewColumn("notes", "outcome", "VARCHAR"),
    ],
)
