def fromdateiso8601: fromdate;
def _operand:
  if _has_long_fraction then error("arithmetic would drop digits of \(.); `total` adds exactly, and `/ 1` rounds") end;
def add(values): reduce (values | _operand) as $value (null; . + $value);
def add: add(.[]);
def IN(source): . as $value | any(source; . == $value);
def IN(values; source): any(values | IN(source); .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def leaf_paths: paths(type | . != "array" and . != "object");
def toarray: if type == "array" then . else [.] end;
def trimstr($ends): ltrimstr($ends) | rtrimstr($ends);
def del(places): delpaths([path(places)]);
def from_entries:
  reduce .[] as $entry ({};
    .[$entry | .key // .k // .name // .Name // .Key | tostring] =
      ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def with_entries(change): to_entries | map(change) | from_entries;
def scan(pattern; flags):
  match(pattern; "g" + flags) | if .captures == [] then .string else .captures | map(.string) end;
def scan(pattern): scan(pattern; "");
def _count(elements): reduce elements as $element (0; . + 1);
def records(list; $fields):
  [.[] | data | (try list catch null) | if type == "array" then .[] else error("an output no longer has its list of records") end]
  | . as $all
  | ($fields | map(. as $field | select($all != [] and all($all[]; type != "object" or (has($field) | not))))) as $gone
  | if $gone != [] then error("the records no longer have \($gone | join(", "))") end
  | to_entries | unique_by(.value) | sort_by(.key) | map(.value);
def least($count; key):
  map({key: key, value: .}) | sort_by(.key) | (.[$count - 1] // last).key as $bar | map(select(.key <= $bar).value);
def months_later($count):
  gmtime as [$year, $month, $day] | ($year * 12 + $month + $count) as $months
  | def first_of($months): [($months / 12 | floor), $months % 12, 1, 0, 0, 0] | mktime;
  ([first_of($months) + ($day - 1) * 86400, first_of($months + 1) - 86400] | min) + . % 86400;
def first_gap($from; $until; $length):
  def day: . / 86400 | floor;
  . as $busy
  | if . == [] then error("there are no records to tell the usual hours from") end
  | (map(.start % 86400) | min) as $opens
  | (map(.end - (.start | day) * 86400) | max) as $closes
  | (if length < 20 then [range(7)] else map(.start | day % 7) end) as $weekdays
  | [$from, .[].end, (range(366) + ($from | day)) * 86400 + $opens] | sort
  | first(.[] | . as $start | select(
      . >= $from and ($until == null or . + $length <= $until) and IN(day % 7; $weekdays[])
      and . % 86400 >= $opens and . % 86400 + $length <= $closes
      and all($busy[]; .end <= $start or .start >= $start + $length)))
    // error("no gap is long enough");
def clock: if type == "number" then todate end | local | fromdate;
def _folded: if type == "string" then downcase | split(" ") | add // "" | split("_") | add // "" | split("-") | add // "" else tostring end;
def is($values): [$values | toarray[] | _folded] as $wanted | any(toarray[] | select(. != null); _folded | IN($wanted[]));
def mentions($text): ($text | _words) as $wanted | $wanted != " " and any(.. | scalars | values; _words | contains($wanted));
def having(field; $values):
  map(select([field | toarray[]] | is($values))) as $found
  | if $found != [] or . == [] then $found
    else error("no record has \($values | tojson); they have \([.[] | field | toarray[]] | unique | .[:12] | tojson)") end;
def named(field; $name):
  (map(select([field] | is($name))) | select(. != [])) // (map(select([field] | mentions($name))) | select(. != []))
  // error("no record is named \($name | tojson)");
def torows:
  (try data catch null) // (if type == "string" then lines end) | if _is_wrapper then first(.[] | arrays) end
  | toarray | map(if type == "object" or type == "array" then . else [.] end);
def uncut($most): if length >= $most then error("the list has \(length) records, so the tool may have cut it") end;
def @text: tostring;
def @csv: _csv_row;
def @tsv: _tsv_row;
