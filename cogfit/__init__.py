"""Find out which model of learning or decision-making describes your participants."""
