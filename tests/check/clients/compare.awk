# SPDX-License-Identifier: GPL-2.0
# awk -v client=NAME -f compare.awk STOCK-LOG OUR-LOG: one result for each test.
# Only what passes on both kernels is a pass.

{ side = FILENAME == ARGV[1] ? "stock" : "ours" }

/^(not )?ok - / {
	test = $0
	sub(/^[^:]*: /, "", test)
	reason = ""
	if (match(test, / # SKIP /)) {
		reason = substr(test, RSTART + RLENGTH)
		test = substr(test, 1, RSTART - 1)
	}
	if (!(test in known))
		order[++tests] = test
	known[test] = 1
	result[side, test] = /^not/ ? "fails" : / # SKIP / ? "skips" : "passes"
	why[side, test] = reason
	next
}

/^# / {
	output[side, test] = output[side, test] $0 "\n"
	if (why[side, test] == "" && tolower($0) ~ /error|fail|got:|no line matches/)
		why[side, test] = substr($0, 3)
}

function on(side) {
	return (side, test) in result ? result[side, test] : "does not run"
}

END {
	for (i = 1; i <= tests; i++) {
		test = order[i]
		stock = on("stock")
		ours = on("ours")
		passed += stock == "passes"
		if (stock == "passes" && ours == "passes")
			printf "ok - %s: %s\n", client, test
		else if (stock == "passes" || (ours == "fails" && stock != "fails"))
			printf "not ok - %s: %s: %s on stock, %s on ours\n%s", client, test,
				stock, ours, output["ours", test]
		else
			printf "ok - %s: %s # SKIP %s on ours, %s on stock: %s\n", client, test,
				ours, stock, why["stock", test]
	}
	if (!passed)
		printf "not ok - %s: nothing passes on stock; see %s\n", client, ARGV[1]
}
