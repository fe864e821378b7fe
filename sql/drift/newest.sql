-- One row per set for its newest observation, and one more for its last good one if that is older.
with newest as (
    select *
    from drift
    qualify as_of in (
        max(as_of) over (partition by set_name),
        max(case when is_good then as_of end) over (partition by set_name)
    )
)

select *
from newest
order by bool_or(is_alert) over (partition by set_name) desc, set_name asc, as_of asc
