# Sourced by the scripts in bin.
HADOOP_HOME=$(cd "$(dirname "$0")/.." && pwd -P)
HADOOP_CONF_DIR=${HADOOP_CONF_DIR:-$HADOOP_HOME/etc/hadoop}
export HADOOP_HOME HADOOP_CONF_DIR

# The jars come first: the class archive is only used by a class path that
# starts with the one it was made from.
classpath="$HADOOP_HOME/share/hadoop/common/lib/*:$HADOOP_CONF_DIR:$HADOOP_HOME/share/hadoop/hdfs${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}"
archive=-XX:SharedArchiveFile=$HADOOP_HOME/lib/classes.jsa
[ -e "${archive#*=}" ] || archive=-Xshare:auto
command=${1:-}
[ $# -eq 0 ] || shift

# launch CLASS ARG... becomes the JVM. CLASS is relative to org.apache.hadoop.
# Java 8 must pass over the options of later releases.
launch() {
	class=org.apache.hadoop.$1
	shift
	set -f
	exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:+IgnoreUnrecognizedVMOptions "$archive" -Xlog:disable -XX:-UsePerfData \
		--add-opens=java.base/java.lang=ALL-UNNAMED \
		-Djava.net.preferIPv4Stack=true "-Djava.io.tmpdir=${TMPDIR:-/tmp}" "-Dhadoop.home.dir=$HADOOP_HOME" \
		${HADOOP_OPTS:-} ${HADOOP_CLIENT_OPTS:-} -cp "$classpath" "$class" "$@"
}

# common COMMANDS ARG... runs the commands that every script has.
common() {
	own=$1
	shift
	case $command in
	classpath) printf '%s\n' "$classpath" ;;
	version) launch util.VersionInfo "$@" ;;
	*)
		echo "usage: $(basename "$0") $own|classpath|version [argument...]" >&2
		exit 2
		;;
	esac
}
