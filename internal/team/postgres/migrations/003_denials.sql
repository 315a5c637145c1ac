-- A result looks up its call among those that were stopped: an ask is then approved, and a denial raises an alarm.
drop index pawl_audit_expr_idx;
create index on pawl_audit using hash ((session || call)) where verdict in ('ask', 'deny') and not approved;

-- A rule's latest examples are found without reading all of its records.
create index on pawl_audit (time) where rules <> '[]';

-- An old replica changes a total by "insert ... on conflict", so updates need not pay for the trigger.
drop trigger first_format on pawl_records;
create trigger first_format before insert on pawl_records for each row
when (new.key >= 'a' and new.key < 'b' and coalesce(current_setting('pawl.ledger_format', true), '') = '')
execute function pawl_refuse_first_format();
