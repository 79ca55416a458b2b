<settings><ROCPROFSYS_TRACE><environ>ROCPROFSYS_TRACE</environ><value>&lt;1</value></ROCPROFSYS_TRACE></settings>
