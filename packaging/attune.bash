# Bash completion for attune. tests/test_packaging.py holds it to `attune VERB --help`.
# shellcheck shell=bash
#
# The helpers read and set the local variables of _attune.

# What a verb takes first: an analysis, a report or a format.
_attune_subjects() {
	case $1 in
	collect) echo hotspots threading performance-snapshot hw-events uarch-exploration \
		memory-access counter-monitor io call-graph memory-consumption hpc-performance offload ;;
	report) echo summary hotspots bottom-up top-down caller-callee source assembly concurrency \
		critical-path timeline pipeline gc-pauses tasks task-instances ranks regions devices \
		operations untraced ;;
	export) echo folded pprof trace html ;;
	control) echo pause resume mark status stop ;;
	esac
}

# An option that takes a value ends with "=".
_attune_options() {
	local search="--search-dir= --source-search-dir="
	local selection="-o= --output= --filter= --time-filter= --focus= --inline-mode=
		--call-stack-mode= --managed-mode= --slowest= --fold-recursion"
	echo -h --help
	[[ $1 == doctor || $1 == compare ]] || echo " -r= --result-dir="
	case $1 in
	collect) echo "-d= --duration= --interval= --engine= --no-source -q --quiet $search
		--target-pid= --target-process= --system --cgroup= --stack-limit= --start-paused
		--resume-after= --event= --precise-lines= --data-limit= --ring-buffer= --annotations=
		--trace-module= --trace-function= --skip-function= --sample-bytes= --target=
		--target-sudo --symbol-path=" ;;
	report) echo "--format= --function= --group-by= --sort= --limit= --min-percent= --depth=
		--metric= --loop-mode= $selection" ;;
	compare) echo "--before= --after= --fail-above= --format= --group-by= --sort= --limit=
		--min-percent= --metric= $selection" ;;
	import) echo "--unit= --no-source -q --quiet $search" ;;
	export) echo "--metric= --threads $selection" ;;
	gui) echo --port= --no-open ;;
	resolve) echo "$search" ;;
	doctor) echo --format= --target= --target-sudo ;;
	esac
}

_attune_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_attune_offer_paths() {
	compopt -o filenames 2>/dev/null
	_attune_offer "$@"
}

_attune_offer_values() {
	local keys="function module source_file source_line tier thread process role cpu host rank
		sync_object sync_kind waker state file data_object data_address cache_line task frame
		kernel device queue"
	local metrics="cpu_time effective_time spin_time overhead_time wait_time wait_count
		longest_wait preempted_time wall_time critical_time caused_wait_time io_time io_calls
		read_bytes written_bytes cycles instructions page_faults slow_loads calls allocated_bytes
		allocations freed_bytes retained_bytes peak_bytes task_time task_count device_time
		queue_delay transfer_time transferred_bytes device_wait_time build_time"
	case $1 in
	-r | --result-dir | --search-dir | --source-search-dir | --cgroup | --before | --after)
		_attune_offer_paths -d
		;;
	-o | --output) _attune_offer_paths -f ;;
	--target) _attune_offer -W "ssh: adb windows" ;;
	--engine) _attune_offer -W "auto bpf perf ptrace" ;;
	--event) _attune_offer -W "cycles instructions branch-misses cache-misses page-faults
		context-switches" ;;
	--target-process) _attune_offer -W "$(ps -e -o comm= | tr -cd '[:alnum:]._\n-')" ;;
	--format)
		local -A more=([report]="csv html" [compare]=csv)
		_attune_offer -W "text json ${more[$verb]}"
		;;
	--unit) _attune_offer -W "samples microseconds nanoseconds bytes events" ;;
	--loop-mode) _attune_offer -W "function-only loop-only loop-and-function" ;;
	--inline-mode | --annotations) _attune_offer -W "on off" ;;
	--call-stack-mode) _attune_offer -W "all user-plus-one user-only" ;;
	--managed-mode) _attune_offer -W "auto native managed mixed" ;;
	--precise-lines) _attune_offer -W "auto on off" ;;
	--metric) _attune_offer -W "$metrics" ;;
	--sort) _attune_offer -W "$metrics cpu_time_total samples $keys" ;;
	--filter)
		compopt -o nospace 2>/dev/null
		_attune_offer -S = -W "$keys"
		;;
	--group-by)
		local earlier=${current%"${current##*,}"}
		current=${current##*,}
		_attune_offer -P "$earlier" -W "$keys"
		;;
	esac
}

# The program to profile starts at that index; its own completion takes over, if it can.
_attune_offer_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif (($1 == COMP_CWORD)); then
		_attune_offer_paths -c
	else
		_attune_offer_paths -f
	fi
}

_attune() {
	local current=${COMP_WORDS[COMP_CWORD]} verb=${COMP_WORDS[1]}
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_attune_offer -W "collect report gui compare import export control resolve doctor --help
			--version"
		return
	fi

	local options subject="" awaiting_value="" word i
	options=$(_attune_options "$verb")
	for ((i = 2; i < COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		# Bash splits words at "=" and ":", so what follows one is still the same value.
		if [[ $word == [=:] || ${COMP_WORDS[i + 1]} == [=:] && -n $awaiting_value ]]; then
			continue
		elif [[ -n $awaiting_value ]]; then
			awaiting_value=""
		elif [[ $verb == collect && $word == -- ]]; then
			_attune_offer_command $((i + 1))
			return
		elif [[ $word == -* ]]; then
			[[ $options != *[[:space:]]"$word="* ]] || awaiting_value=$word
		elif [[ $verb == collect && -n $subject ]]; then
			_attune_offer_command "$i"
			return
		else
			subject=$word
		fi
	done

	[[ $current != = ]] || current=""
	if [[ $awaiting_value == --filter && ${COMP_WORDS[COMP_CWORD - 1]} != --filter ]]; then
		return
	elif [[ -n $awaiting_value ]]; then
		_attune_offer_values "$awaiting_value"
	elif [[ $current != -* && -z $subject && -n $(_attune_subjects "$verb") ]]; then
		_attune_offer -W "$(_attune_subjects "$verb")"
	elif [[ $current != -* && $verb == collect ]]; then
		_attune_offer_command "$COMP_CWORD"
	elif [[ $current != -* && $verb == compare ]]; then
		_attune_offer_paths -d
	elif [[ $current != -* && $verb == import && -z $subject ]]; then
		_attune_offer_paths -f
	else
		_attune_offer -W "${options//=/}"
	fi
}

complete -F _attune attune
