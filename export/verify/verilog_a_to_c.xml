<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- For admsXml: the module that it parsed, as C for verilog_a_integrator.inc. -->
<admst version="2.3.0" xmlns:admst="http://mot-adms.sourceforge.net/xml-files/admst">
  <admst:open file="module.h">
    <admst:for-each select="/module">
      <admst:text format="#define NODES(X)"/>
      <admst:for-each select="node[grounded='no']">
        <admst:text format=" X(%(name))"/>
      </admst:for-each>
      <admst:text format="\n#define BEHAVIOUR"/>
      <admst:for-each select="variable[input='yes']">
        <admst:text format=" PARAMETER(%(name), %(default));"/>
      </admst:for-each>
      <admst:for-each select="analog/code/item">
        <admst:if test="[adms/datatypename='assignment']">
          <admst:text format=" const double %(lhs/name) = %(rhs);"/>
        </admst:if>
        <admst:if test="[adms/datatypename='contribution']">
          <admst:text format=" CONTRIBUTE(%(lhs/branch/pnode/name), %(lhs/branch/nnode/name), %(rhs));"/>
        </admst:if>
      </admst:for-each>
      <admst:text format="\n"/>
    </admst:for-each>
  </admst:open>
</admst>
