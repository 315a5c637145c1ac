-- A result looks up its call among those that were stopped: an ask is then approved, and a denial raises an alarm.
drop index pawl_audit_expr_idx;
create index on pawl_audit using hash ((session || call)) where verdict in ('ask', 'deny') and not approved;

-- A rule's latest examples are found without reading all of its records.
create index on pawl_audit (time) where rules <> '[]';
