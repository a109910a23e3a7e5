from apps.findings.examining import Detector

DETECTOR = Detector("risks", lambda: "1", lambda reading: ())
