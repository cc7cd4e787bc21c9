def fromdateiso8601: fromdate;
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
def @text: tostring;
def @csv: _csv_row;
def @tsv: _tsv_row;
