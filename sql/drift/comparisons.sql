-- One row per comparison, with its overlaps and the terms that moved.
with moved as (
    select
        comparison_id,
        list(term order by rank) filter (change = 'entered') as entered,
        list(term order by previous_rank) filter (change = 'exited') as exited,
        list(term order by rank) filter (change = 'rose') as rose,
        list(term order by rank) filter (change = 'fell') as fell
    from movers
    group by comparison_id
)

select
    c.comparison_id,
    c.run_id,
    c.status,
    c.change_note,
    c.alerted_on,
    c.previous_run_id,
    c.previous_as_of,
    c.baseline_run_id,
    c.baseline_as_of,
    p.overlap,
    p.jaccard,
    b.overlap as baseline_overlap,
    b.jaccard as baseline_jaccard,
    coalesce(m.entered, []) as entered,
    coalesce(m.exited, []) as exited,
    coalesce(m.rose, []) as rose,
    coalesce(m.fell, []) as fell
from compared as c
left join similarities as p on c.run_id = p.run_id and c.previous_run_id = p.other_id
left join similarities as b on c.run_id = b.run_id and c.baseline_run_id = b.other_id
left join moved as m on c.comparison_id = m.comparison_id
order by c.as_of, c.set_name
