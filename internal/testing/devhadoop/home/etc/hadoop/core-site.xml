<?xml version="1.0"?>
<!-- `hadoop fs` does not start without this file. -->
<configuration/>
