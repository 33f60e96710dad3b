"""The administration service. The command line, MQTT and the console all call its verbs."""
