"""The parameters of suggestions for a term list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ListParameters:
    # A longer list is sampled, so that the time of a round is bounded.
    max_accepted_count: int = 60
    max_rejected_count: int = 60
    max_query_seed_count: int = 8  # for a source that is searched
    min_candidate_count: int = 120  # from lists, from the whole list's contexts, and from subgroups
    # From this many accepted terms, one with this many mentions is left out as ambiguous if the
    # cosine with its nearest accepted terms is under this ratio of the upper quartile.
    min_disambiguated_count: int = 8
    min_ambiguous_mention_count: int = 15
    coherence_neighbour_count: int = 5
    min_coherence_ratio: float = 0.4
    # If the median term has this share of its pages with the others, a term under this ratio of
    # that share loses its other pages. Headlines and short reviews seldom reach it.
    min_typical_share: float = 0.5
    min_share_ratio: float = 0.6
    min_page_relevance: float = 2.0
    nearby_name_count: int = 100  # further candidates for a list of names
    topical_phrase_count: int = 50  # and so are these
    topic_word_count: int = 15
    topic_word_mention_count: int = 300
    label_mention_count: int = 1000
    frequency_smoothing: int = 3
    frequency_exponent: float = 0.7
    subgroup_count: int = 6
    clustering_iteration_count: int = 4
    nearest_decision_count: int = 3
    ridge_penalty: float = 0.3
    undecided_ridge_penalty: float = 3.0  # most candidates are not members: each is a weak negative
    subgroup_rank_penalty: float = 0.4  # in log odds, times the log of the rank in the subgroup
    subgroup_rejection_margin: int = 2
    # A subgroup with more of its lists shared with others needs no reserved suggestion.
    max_subgroup_colisting_ratio: float = 0.05
    min_spelled_count: int = 80  # candidates that are spelled and searched for aliases
    max_listed_alias_rank: int = 40  # of a candidate, to be written as a seed's alias
    max_run_on_count: int = 5  # a more frequent name that ends in a verb is a real one
    model_scored_ratio: int = 3  # the language model scores this many candidates per suggestion
    example_count: int = 2
    # The list looks exhausted if fewer members than this are expected among so many suggestions.
    exhaustion_window_size: int = 20
    min_expected_member_count: float = 1.5


LIST_PARAMETERS = ListParameters()
