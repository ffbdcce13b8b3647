<workbook><sheets><sheet name="Data" r:id="a"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>
<Relationships><Relationship Id="a" Type="/worksheet" Target="/xl/sheet.xml"/>
<Relationship Id="b" Type="/styles" Target="styles.xml"/>
<Relationship Id="c" Type="/sharedStrings" Target="strings.xml"/></Relationships>
<styleSheet><numFmt numFmtId="164" formatCode="[Red][$-409]mm:ss.00;@"/>
<numFmt numFmtId="165" formatCode="0.0 mA"/><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>
<sst><si><t/></si><si><t>Time</t><rPh><t>phonetic</t></rPh></si>
<si><r><t>Current_x000D_
</t></r><r><t>(&#181;A)</t></r></si></sst>
<x:worksheet><x:sheetData>
<x:row r="2"><x:c r="Z2" t="s"><x:v>1</x:v></x:c><x:c t="inlineStr"><x:is><x:t>V</x:t></x:is></x:c>
<x:c t="s"><x:v>2</x:v></x:c><x:c t="str"><x:f>A1</x:f><x:v>in range</x:v></x:c></x:row>
<x:row><x:c r="Z3" s="1"><x:v>0</x:v></x:c><x:c><x:f>0</x:f><x:v>0</x:v></x:c>
<x:c s="2"><x:v>1E3</x:v></x:c><x:c t="b"><x:v>1</x:v></x:c></x:row>
<x:row><x:c r="Z4" s="1"><x:v>1.1574074074074074E-5</x:v></x:c><x:c><x:f>1/2</x:f><x:v>0.5</x:v></x:c>
<x:c t="e"><x:v>#DIV/0!</x:v></x:c><x:c t="b"><x:v>0</x:v></x:c></x:row>
<x:row><x:c r="Z5" s="1"><x:v>2.3148148148148147E-5</x:v></x:c><x:c><x:v>1</x:v></x:c>
<x:c r="AB5"><x:v>3000</x:v></x:c><x:c t="s"><x:v>0</x:v></x:c></x:row>
</x:sheetData></x:worksheet>
