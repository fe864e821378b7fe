-- One row per observation that passes the filters, each of which may be null.
select *
from drift
where
    coalesce(set_name = $set_name, true)
    and coalesce(as_of >= $since, true)
    and coalesce(as_of <= $until, true)
    and (is_alert or not $alerts)
order by as_of, set_name
