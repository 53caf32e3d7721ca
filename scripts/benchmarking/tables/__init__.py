"""The benchmark of tables, whose peers are TensorFlow and ptars."""
