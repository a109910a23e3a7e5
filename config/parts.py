"""What higher apps add to the Python of lower ones. A lower app may not import a higher one, so it reads this.

Their additions to pages are in the templates: see `{% slot %}`.
"""

# The session list's filters, in the order of their tabs and menus. Each is a `Filter` or a tuple of them.
LIST_FILTERS = [
    "apps.sessions.list_filters.LIST_FILTERS",
    "apps.projects.list_filter.PROJECT_FILTER",
    "apps.outcomes.list_filters.LIST_FILTERS",
    "apps.configs.links.CONFIG_FILTER",
    "apps.reviews.list_filters.LIST_FILTERS",
    "apps.findings.list_filter.FINDING_FILTER",
    "apps.effect.sides.REVISION_FILTER",
    "apps.effect.measures.MEASURED_FILTER",
]

# Further columns of the session list's CSV. Each is a function from a batch of sessions to a `Column`.
LIST_COLUMNS = [
    "apps.reviews.list_column.review_column",
]

# Gives the list and the API each session's outcome. See `apps.sessions.briefs`.
SESSION_BRIEFS = "apps.outcomes.briefs.briefs_of"

# What search finds beside steps, by its word in `kind:`. Each is an `apps.search.providers.Provider`.
SEARCH_PROVIDERS = {
    "config": "apps.configs.links.search_configs",
    "comment": "apps.reviews.search.find_comments",
}

# Tells a transcript which terms to mark for the search that led to it.
QUERY_PARSER = "apps.search.query.parse"

# Words the webhook's weekly post, from the week's first day.
WEEKLY_POST = "apps.overview.weekly_post.wording"

# What looks for findings in each changed session. Each is an `apps.findings.examining.Detector`.
DETECTORS = [
    "apps.findings.detectors.failures.DETECTOR",
    "apps.findings.detectors.corrections.DETECTOR",
    "apps.findings.detectors.risks.DETECTOR",
    "apps.findings.detectors.secrets.DETECTOR",
    "apps.findings.detectors.waste.DETECTOR",
    "apps.findings.detectors.watches.DETECTOR",
]
